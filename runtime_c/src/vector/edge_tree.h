/* Fifteen sorted edges, laid out for a search of four steps: first the three that part the sixteen
 * bins into quarters, then the lowest edge within each quarter, the middle ones, the highest. */
#ifndef EB_VECTOR_EDGE_TREE_H
#define EB_VECTOR_EDGE_TREE_H

#define EB_TREE_EDGES 15u
#define EB_TREE_PLACE(n) ((n) % 4 == 3 ? (n) / 4 : 3 + (n) % 4 * 4 + (n) / 4)

#endif
