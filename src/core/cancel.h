/* Stopping a call. Three rules keep that from ever giving a wrong result:
 *
 *   - once any thread of a call has seen the flag, all see it until the call ends, so a caller that
 *     passes over a failed route finds the next one cancelled too;
 *   - a loop that stops early fails, or leaves bounds that are true and useless;
 *   - flat_climb turns any failure into FLAT_CANCELLED, and flat_report_finish any outcome. */
#ifndef FLAT_CANCEL_H
#define FLAT_CANCEL_H

/* Whether the call that this thread works for is to stop. It costs a few loads. */
bool flat_cancelled(void);

/* What the threads of one call share. A worker takes on its leader's, until its own call ends. */
typedef struct flat_watch flat_watch;
flat_watch *flat_watch_current(void);
void flat_watch_share(flat_watch *watch);

/* At the end of a call: whether it saw the flag. */
bool flat_watch_end(void);

#endif
