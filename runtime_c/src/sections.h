/* Checks of single sections. Each returns nonzero if the runtime may rely on the section. */
#ifndef EB_SECTIONS_H
#define EB_SECTIONS_H

#include "format.h"

int eb_grid_is_sound(const eb_model *model, eb_section section);
int eb_edges_are_sound(const eb_model *model, eb_section section);
int eb_bernoulli_is_sound(const eb_model *model, eb_section section);
int eb_weights_are_sound(const eb_model *model, eb_section section);
int eb_transforms_are_sound(const eb_model *model, eb_section section);
int eb_gaussian_is_sound(const eb_model *model, eb_section section);

/* The bytes of workspace that a sound TEXT section needs, or 0 for any other. */
uint32_t eb_text_workspace_bytes(const eb_model *model, eb_section section);

/* Takes any other section that the model cannot run without. */
eb_error eb_open_front_end(eb_model *model, uint32_t tag, eb_section section);

#endif
