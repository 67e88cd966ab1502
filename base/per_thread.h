#pragma once

#include <pthread.h>

#include <memory>
#include <new>

namespace pinstripe {

// A T for each thread, which is made on first use and destroyed when the thread ends.
//
// Use it instead of a `thread_local` object that has a destructor. The C library allocates to
// remember such a destructor, and aborts the process if it cannot. This throws std::bad_alloc.
template <typename T>
class PerThread {
 public:
  static T& Get() {
    if (object_ == nullptr) [[unlikely]]
      Create();
    return *object_;
  }

 private:
  [[gnu::noinline]] static void Create() {
    static const pthread_key_t kKey = [] {
      pthread_key_t key{};
      if (pthread_key_create(&key, Destroy) != 0) throw std::bad_alloc();
      return key;
    }();
    auto object = std::make_unique<T>();
    if (pthread_setspecific(kKey, object.get()) != 0) throw std::bad_alloc();
    object_ = object.release();
  }

  static void Destroy(void* object) {
    object_ = nullptr;
    delete static_cast<T*>(object);
  }

  static inline thread_local T* object_ = nullptr;
};

}  // namespace pinstripe
