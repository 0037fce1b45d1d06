// SPDX-License-Identifier: GPL-2.0-only

// Compiled against the atp.h beside it, and run with today's library.

#include "atp.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char* g_address;

static void
Require(int succeeded, const char* call)
{
    if (!succeeded)
    {
        fprintf(stderr, "%s: %s\n", call, AtpLastError());
        exit(1);
    }
}

static void*
SendTwo(void* options)
{
    static const char message[1000] = "hello";
    ATPSocket sock;
    Require(InitAtpSocket(&sock, options) == 0, "InitAtpSocket");
    Require(Connect(&sock, g_address) == 0, "Connect");
    Require(Send(&sock, message, 1000) == 1000, "Send");
    Require(AtpSendInPlace(&sock, message, 500) == 500, "AtpSendInPlace");
    Require(AtpAwaitAcks(&sock, 1) == 0 && AtpFlush(&sock) == 0, "AtpFlush");
    Require(AtpCheck(&sock) == 0, "AtpCheck");

    // A library whose structure had grown would write over what follows it.
    struct
    {
        AtpStatistics statistics;
        char guard[8];
    } held = {.guard = "intact"};

    Require(AtpGetStatistics(&sock, &held.statistics) == 0, "AtpGetStatistics");
    printf("sent %d bytes in %d packets, mtu %d, largest %d, window %g, guard %s\n",
           (int)held.statistics.bytesSent,
           (int)held.statistics.packetsSent,
           (int)held.statistics.mtu,
           (int)held.statistics.largestMessage,
           held.statistics.window,
           held.guard);
    Require(Close(&sock) == 0, "Close");
    return NULL;
}

int
main(int argc, char** argv)
{
    g_address = argv[argc - 1];
    AtpOptions options = AtpDefaultOptions();
    printf("defaults %s %d %s %d %d %d %d %d %d\n",
           options.protocol,
           (int)options.mtu,
           options.qos,
           (int)options.sendBuffer,
           (int)options.window,
           (int)options.retransmitTimeoutMs,
           (int)options.peerTimeoutMs,
           (int)options.connectTimeoutMs,
           (int)options.acceptTimeoutMs);
    options.without = ATP_PACING | ATP_QUICK_START;
    options.mtu = 104;
    options.receiveBuffer = 5000;
    options.congestion = "fixed";
    options.window = 7;

    ATPSocket listener;
    Require(InitAtpSocket(&listener, &options) == 0, "InitAtpSocket");
    Require(AtpBind(&listener, g_address) == 0 && Listen(&listener, 1) == 0, "Listen");
    pthread_t sender;
    pthread_create(&sender, NULL, SendTwo, &options);
    ATPSocket* sock = Accept(&listener);
    Require(sock != NULL, "Accept");

    char first[1000];
    const void* second = NULL;
    Require(Recv(sock, first, sizeof(first)) == 1000, "Recv");
    Require(AtpRecvInPlace(sock, &second) == 500 && memcmp(first, second, 500) == 0, "in place");
    Require(Recv(sock, first + 10, 1) == 0, "the close");
    Require(Close(sock) == 0 && Close(&listener) == 0, "Close");
    pthread_join(sender, NULL);
    printf("received %s\n", first);
    return AtpAbort(&listener) == -1 ? 0 : 1;
}
