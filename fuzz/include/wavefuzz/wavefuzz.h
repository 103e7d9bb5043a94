// Everything that a target needs.
#pragma once

#include "wavefuzz/ops.h"
#include "wavefuzz/target.h"
