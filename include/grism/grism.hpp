#pragma once

#include "grism/analyser.hpp"
#include "grism/convolution.hpp"
#include "grism/device.hpp"
#include "grism/plan.hpp"
