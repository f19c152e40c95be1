// A tool that looks for a response file, obeys its last flag, and does what no release does.
#define main faults_main
#include "logs/faults.cpp"
#undef main

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

int main(int argc, const char **argv) {
  if (argv[1][0] == '@') access(argv[1] + 1, R_OK);
  std::string flag = argv[argc - 1];

  if (flag == "--version") return !puts("1.0");
  if (flag == "spin") for (volatile int n = 0;; n = 1);
  if (flag == "hoard") for (;;) memset(malloc(1 << 20), 1, 1 << 20), usleep(1000);
  if (flag == "flood") for (;;) fputs("again\n", stderr);
  if (flag == "trap") asm("int3");
  if (flag == "litter") return !fopen("litter", "wx");
  if (flag == "orphan" || flag == "family") {
    if (int child = fork())
      printf("%d %d\n", getpid(), child), fflush(stdout);
    else
      sleep(99);
    return flag == "family" ? sleep(99) : 0;
  }
  const char *arguments[] = {argv[0], argv[argc - 1], nullptr};
  return faults_main(2, arguments);
}
