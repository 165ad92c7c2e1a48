/* Declared in edgebayes_protocol.h, its one user; only the runtime proper knows the answer. */
#include "vector/vector.h"

#ifdef __cplusplus
extern "C" {
#endif
const char *eb_vector_name(void);
#ifdef __cplusplus
}
#endif

const char *eb_vector_name(void) { return EB_VECTOR_NAME; }
