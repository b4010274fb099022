/* Sending one request with whichever HTTP client the host has. */
#ifndef MB_NATIVE_FULL_HTTP_CLIENTS_H
#define MB_NATIVE_FULL_HTTP_CLIENTS_H

#include "native/full/http.h"

/* Sends `request` with what the task's options add to it, and leaves the response's body in its
 * scratch file. Returns the headers as the client recorded them, which may be its stderr. */
const char *http_client_run(const struct http_request *request, struct child *client);

#endif
