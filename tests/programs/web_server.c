/* web_server PORT [--no-response]: serves the current directory on loopback, and prints the path of
 * each request. With --no-response it keeps each connection open and sends nothing. */
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static void serve_request(int client, bool responds)
{
    char request[4096] = "", path[1024];
    if (read(client, request, sizeof request - 1) <= 0 || sscanf(request, "GET /%1023s", path) != 1)
        return;
    dprintf(STDOUT_FILENO, "%s\n", path);
    if (!responds) {
        while (read(client, request, sizeof request) > 0) {
        }
        return;
    }
    struct stat status = {};
    int file = open(path, O_RDONLY);
    if (file >= 0 && fstat(file, &status) != 0)
        return;
    dprintf(client, "HTTP/1.0 %s\r\nContent-Length: %lld\r\n\r\n",
            file >= 0 ? "200 OK" : "404 Not Found", (long long)status.st_size);
    if (file >= 0)
        sendfile(client, file, nullptr, (size_t)status.st_size);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtol(argv[1], nullptr, 10)),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
        perror("web_server");
        return 1;
    }
    signal(SIGCHLD, SIG_IGN);
    for (int client; (client = accept(listener, nullptr, nullptr)) >= 0; close(client)) {
        if (fork() == 0) {
            serve_request(client, argc == 2);
            _exit(0);
        }
    }
    return 1;
}
