// The faults that no release build shows, reported by LLVM's real crash handler.
//   g++ -O0 -rdynamic faults.cpp -l:libLLVM-19.so -o faults && ./faults assertion
// Add -g for logs with source lines, and -fsanitize=address or undefined for those reports.
#include <cassert>
#include <climits>
#include <string>
#include <vector>

namespace llvm {
struct InitLLVM {
  InitLLVM(int &argc, const char **&argv, bool pipeHandler);
  char storage[1024];
};
void llvm_unreachable_internal(const char *message, const char *file, unsigned line);
void report_fatal_error(const char *reason, bool crashDiagnostic);
} // namespace llvm

namespace demo {
template <typename T> T element(T index) {
  assert(index < 2 && "invalid index for shaped type");
  return index;
}
int odd(int n);
int even(int n) { return odd(n + 1) + 1; }
int odd(int n) { return even(n + 1) + 1; }

int fold(const std::string &fault, int two) {
  int *heap = new int[two];
  if (fault == "assertion") return element(two);
  if (fault == "unreachable") llvm::llvm_unreachable_internal("bad kind 7", "/src/Ops.cpp", 12);
  if (fault == "fatal") llvm::report_fatal_error("Failed to infer result type(s).", true);
  if (fault == "fatal-exit") llvm::report_fatal_error("cannot open /src/lib/a.bc", false);
  if (fault == "exception") return std::vector<int>(two).at(5);
  if (fault == "heap") return heap[two];
  if (fault == "null") return *reinterpret_cast<int *>(two - 2L);
  if (fault == "overflow") return INT_MAX - 1 + two;
  if (fault == "wild") return reinterpret_cast<int (*)()>(heap)();
  if (fault == "recursion") return even(two);
  return 0;
}
} // namespace demo

int main(int argc, const char **argv) {
#ifndef __SANITIZE_ADDRESS__
  llvm::InitLLVM handler(argc, argv, true);
#endif
  demo::fold(argv[1], argc);
  return 0;
}
