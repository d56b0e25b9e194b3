#include "weir/base/threads.h"

#include <pthread.h>
#include <sched.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>

namespace weir {
namespace {

thread_local const EventLoop* current_loop = nullptr;

void NameThisThread(const std::string& name) {
  constexpr size_t kLongestName = 15;
  pthread_setname_np(pthread_self(), name.substr(0, kLongestName).c_str());
}

class AsioTimer final : public Timer {
 public:
  AsioTimer(asio::io_context& context, std::chrono::nanoseconds delay, Job job)
      : timer_(context, delay), job_(std::make_shared<Job>(std::move(job))) {
    // Asio cannot cancel a wait that has already expired, so the weak pointer does.
    timer_.async_wait([wanted = std::weak_ptr(job_)](const asio::error_code&) {
      if (const auto due = wanted.lock()) (*due)();
    });
  }

 private:
  asio::steady_timer timer_;
  std::shared_ptr<Job> job_;
};

// Starts a thread only when all that it has are busy, so that an idle server holds few.
class ThreadPool final : public Executor {
 public:
  ThreadPool(std::string name, size_t most_threads) : name_(std::move(name)), most_threads_(most_threads) {}

  ~ThreadPool() override {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    posted_->notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  void Post(Job job) override {
    std::unique_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    if (jobs_.size() > idle_ && threads_.size() < most_threads_ && !stopping_) threads_.emplace_back([this] { Run(); });
    const std::shared_ptr<std::condition_variable> posted = posted_;  // The job may lead to the end of the pool.
    lock.unlock();  // Or the thread that is woken may take this one's core, only to wait for the lock.
    posted->notify_one();
  }

 private:
  void Run() {
    NameThisThread(name_);
    while (Job job = Next()) job();
  }

  Job Next() {
    std::unique_lock lock(mutex_);
    ++idle_;
    posted_->wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    --idle_;
    if (jobs_.empty()) return nullptr;
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  const std::string name_;
  const size_t most_threads_;
  std::mutex mutex_;
  const std::shared_ptr<std::condition_variable> posted_ = std::make_shared<std::condition_variable>();
  std::deque<Job> jobs_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool stopping_ = false;
};

}  // namespace

size_t UsableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return std::max(1U, std::thread::hardware_concurrency());
  return CPU_COUNT(&cores);
}

struct EventLoop::State {
  asio::io_context context{/*concurrency_hint=*/1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{context.get_executor()};
  std::thread thread;
};

EventLoop::EventLoop(std::string thread_name) : state_(std::make_unique<State>()) {
  state_->thread = std::thread([this, name = std::move(thread_name)] {
    NameThisThread(name);
    current_loop = this;
    state_->context.run();
  });
}

EventLoop::~EventLoop() { Stop(); }

void EventLoop::Stop() {
  state_->context.stop();
  if (state_->thread.joinable()) state_->thread.join();
}

void EventLoop::Post(Job job) { asio::post(state_->context, std::move(job)); }

bool EventLoop::IsCurrent() const { return current_loop == this; }

std::unique_ptr<Timer> EventLoop::PostAfter(std::chrono::nanoseconds delay, Job job) {
  return std::make_unique<AsioTimer>(state_->context, delay, std::move(job));
}

asio::io_context& EventLoop::context() { return state_->context; }

std::unique_ptr<Executor> MakeThreadPool(const std::string& thread_name, size_t threads) {
  return std::make_unique<ThreadPool>(thread_name, threads);
}

}  // namespace weir
