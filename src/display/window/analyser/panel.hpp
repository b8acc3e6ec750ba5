#pragma once

#include "display/instrument.hpp"

namespace grism::display {

/// Fills the current ImGui window with the instrument's controls.
void draw_panel(Instrument& instrument);

/// The next of 1, 2 or 5 times a power of ten that is above or below a value.
double next_round(double value, bool upwards);

}  // namespace grism::display
