/* For LD_PRELOAD: each process appends its program and its arguments to the file in COMMAND_LOG. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void log_command(int count, char **words) {
  static char program[4096], buffer[1 << 16];
  const char *path = getenv("COMMAND_LOG");
  FILE *log = path ? fopen(path, "a") : NULL;
  if (!log) return;
  setvbuf(log, buffer, _IOFBF, sizeof buffer); /* One write, so that parallel jobs don't interleave. */
  if (readlink("/proc/self/exe", program, sizeof program - 1) > 0) fputs(program, log);
  for (int index = 0; index < count; index++) fprintf(log, "\t%s", words[index]);
  fputc('\n', log);
  fclose(log);
}
