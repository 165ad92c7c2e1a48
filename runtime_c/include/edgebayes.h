/* edgebayes runtime: scores a model blob with the same bits on every core.
 *
 * Nothing here allocates, blocks or keeps global state. A model is read-only once opened, so any
 * number of threads may share it; each needs a workspace, and a stream, of its own. */
#ifndef EDGEBAYES_H
#define EDGEBAYES_H

#include "edgebayes/counters.h"
#include "edgebayes/model.h"
#include "edgebayes/result.h"
#include "edgebayes/sparse.h"
#include "edgebayes/stream.h"
#include "edgebayes/text.h"

#endif
