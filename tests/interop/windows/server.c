// An MCP server for Windows. Its one tool gives the server's first argument.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

int main(int count, char **arguments) {
  static char line[65536];
  while (fgets(line, sizeof line, stdin)) {
    const char *id = strstr(line, "\"id\":");
    if (!id) continue;
    printf("{\"jsonrpc\":\"2.0\",\"id\":%d,", atoi(id + 5));
    if (strstr(line, "\"initialize\""))
      puts("\"result\":{\"protocolVersion\":\"2025-06-18\",\"capabilities\":{\"tools\":{}},"
           "\"serverInfo\":{\"name\":\"notes\",\"version\":\"1\"}}}");
    else if (strstr(line, "\"tools/list\""))
      puts("\"result\":{\"tools\":[{\"name\":\"first_argument\",\"inputSchema\":{\"type\":\"object\"}}]}}");
    else if (strstr(line, "\"tools/call\""))
      printf("\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"%s\"}]}}\n", count > 1 ? arguments[1] : "");
    else
      puts("\"error\":{\"code\":-32601,\"message\":\"Method not found\"}}");
    fflush(stdout);
  }
  // It outstays its input, so that only its job can end it.
  for (;;) Sleep(1000);
}
