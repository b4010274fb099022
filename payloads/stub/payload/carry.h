/* The stub as the carrier of a Python: it unpacks one that the controller sends, starts it on the
 * link, and removes it afterwards. docs/protocol.md has the dialogue.
 */
#ifndef MB_STUB_PAYLOAD_CARRY_H
#define MB_STUB_PAYLOAD_CARRY_H

/* Returns the exit status. */
int carry_serve(const char *mark);

#endif
