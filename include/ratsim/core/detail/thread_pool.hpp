#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace ratsim::detail {

/// The calling thread and some others, which start when they are first needed. A copy has threads of its own.
class ThreadPool {
 public:
  /// Is given the number of its thread, and an index.
  using Task = std::function<void(std::uint32_t, std::size_t)>;

  explicit ThreadPool(std::uint32_t threads) : size_(threads) {}
  ThreadPool(const ThreadPool& other) : size_(other.size_) {}
  ThreadPool(ThreadPool&&) noexcept = default;
  ThreadPool& operator=(ThreadPool other) noexcept {
    size_ = other.size_;
    std::swap(shared_, other.shared_);
    return *this;
  }
  ~ThreadPool() = default;

  [[nodiscard]] std::uint32_t size() const { return size_; }

  /// Runs `task` for each index below `count`, on all threads if `spread`. Of those that throw, the lowest
  /// index is heard, as on one thread.
  template <std::invocable<std::uint32_t, std::size_t> Body>
  void for_each(std::size_t count, bool spread, Body&& task) {
    if (!spread || size_ == 1 || count < 2) {
      for (std::size_t index = 0; index < count; ++index) {
        task(0U, index);
      }
      return;
    }
    const Task erased = std::ref(task);
    start(count, erased);
    finish();
  }

  /// The same in two halves. The other threads begin at once, and the calling one joins them in `finish`.
  /// `task` must last until then, or as long as the pool.
  void start(std::size_t count, const Task& task) { shared().start(size_ - 1, count, task); }
  void finish() { shared().finish({}); }

  /// The same on `size()` other threads, while the calling one calls `watch` ten times a second. That must
  /// not throw.
  void for_each_watched(std::size_t count, const Task& task, const std::function<void()>& watch) {
    shared().start(size_, count, task);
    shared().finish(watch);
  }

 private:
  class Shared {
   public:
    Shared() = default;
    Shared(const Shared&) = delete;
    Shared& operator=(const Shared&) = delete;

    ~Shared() {
      {
        std::unique_lock lock(mutex_);
        next_ = count_;
        close(lock);
      }
      post(nullptr, 0);
      for (std::thread& thread : threads_) {
        thread.join();
      }
    }

    void start(std::uint32_t helpers, std::size_t count, const Task& task) {
      while (threads_.size() < helpers) {
        threads_.emplace_back([this, number = static_cast<std::uint32_t>(threads_.size() + 1),
                               seen = round_] { serve(number, seen); });
      }
      post(&task, count);
    }

    void finish(const std::function<void()>& watch) {
      if (!watch) {
        work(0);
      }
      std::unique_lock lock(mutex_);
      const auto all_done = [this] { return next_ >= count_ && working_ == 0; };
      while (watch && !finished_.wait_for(lock, std::chrono::milliseconds(100), all_done)) {
        lock.unlock();
        watch();
        lock.lock();
      }
      close(lock);
      if (error_) {
        std::rethrow_exception(std::exchange(error_, nullptr));
      }
    }

   private:
    void close(std::unique_lock<std::mutex>& lock) {
      open_ = false;
      finished_.wait(lock, [this] { return working_ == 0; });
    }

    /// A null task tells the threads to exit.
    void post(const Task* task, std::size_t count) {
      const std::scoped_lock lock(mutex_);
      task_ = task;
      count_ = count;
      next_ = 0;
      open_ = true;
      ++round_;
      posted_.notify_all();
    }

    void serve(std::uint32_t number, std::uint64_t seen) {
      std::unique_lock lock(mutex_);
      while (true) {
        posted_.wait(lock, [&] { return open_ && round_ != seen; });
        if (task_ == nullptr) {
          return;
        }
        seen = round_;
        ++working_;
        lock.unlock();
        work(number);
        lock.lock();
        --working_;
        finished_.notify_one();
      }
    }

    void work(std::uint32_t number) {
      for (std::size_t index = next_++; index < count_; index = next_++) {
        try {
          (*task_)(number, index);
        } catch (...) {
          const std::scoped_lock lock(mutex_);
          if (!error_ || index < failed_) {
            error_ = std::current_exception();
            failed_ = index;
          }
        }
      }
    }

    std::mutex mutex_;
    std::condition_variable posted_;
    std::condition_variable finished_;
    const Task* task_ = nullptr;
    std::size_t count_ = 0;
    std::atomic<std::size_t> next_ = 0;
    std::uint64_t round_ = 0;
    bool open_ = false;  // a thread that wakes too late must not touch the round
    std::uint32_t working_ = 0;
    std::exception_ptr error_;
    std::size_t failed_ = 0;
    std::vector<std::thread> threads_;
  };

  Shared& shared() {
    if (!shared_) {
      shared_ = std::make_unique<Shared>();
    }
    return *shared_;
  }

  std::uint32_t size_;
  std::unique_ptr<Shared> shared_;
};

}  // namespace ratsim::detail
