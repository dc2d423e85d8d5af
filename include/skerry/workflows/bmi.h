#pragma once

/// @file
/// The entry points of libskerry_bmi.so. Each fills the functions of CSDMS's Basic Model Interface
/// 2.0 for C, whose bmi.h defines the struct, and returns `model`. Its initialize() makes the
/// model, and finalize() frees it. A function that fails writes why to stderr.

#ifdef __cplusplus
extern "C" {
#endif

struct Bmi;

/// The snow model. initialize() takes the control file of a deck.
struct Bmi* register_bmi(struct Bmi* model);

/// The soil and its routing. initialize() takes a file of parameters, or a TOML file.
struct Bmi* register_bmi_runoff(struct Bmi* model);

#ifdef __cplusplus
}
#endif
