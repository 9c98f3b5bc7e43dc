"""The solver's adjustable numbers."""

from dataclasses import dataclass

WIND_SPEED_M_S = 3.0
"""The wind at 10 m that every solve assumes. A model scales the result to other speeds."""


@dataclass(frozen=True)
class Constants:
    """As `python -m tools.fit_dispersion` prints them. After a change, rebuild the built-in model."""

    profile_exponent: float = 0.289
    """Of the power law by which the undisturbed wind grows with height."""
    duration_s: float = 4.67
    """How long the wind has met the buildings."""
    pressure_travel_m: float = 107.0
    """How far a pressure wave runs in that time."""
    pressure_smoothing_m2: float = 2.4
    pressure_loss: float = 0.545
    """Over the whole duration, pressure fades by exp(-loss)."""
    wall_drag: float = 4.41
    viscosity_m2_s: float = 2.3
    lengthwise_viscosity_m2_s: float = 7.73
    """Smooths each component of the wind along its own axis."""

    vertical_mixing_m_s: float = 0.208
    """Vertical diffusivity for each metre of height."""
    vertical_mixing_by_wind_m: float = 0.193
    wall_mixing_m: float = 1.69
    calm_spread_m2_s: float = 0.128
    """Horizontal diffusivity in still air."""
    spread_by_wind_s: float = 0.311
    """Horizontal diffusivity for each (m/s)^2 of local wind."""
    spread_exponent: float = 1.49
    """Of the growth of horizontal diffusivity with height."""
    drift_exponent: float = 1.71
    """How strongly turbulence pushes pollution from windy places into calm ones."""
    upwind_discount: float = 0.522
    """Upwind differences diffuse by themselves. This share of a face's flow is taken off its diffusion."""
    retained_share: float = 0.889
    """Where more air enters a cell than leaves it, the share of the surplus whose pollution stays."""
    lowest_layer_share: float = 0.923
    """The share of a road's emission that enters below 2 m. The rest enters between 2 and 4 m."""
    gain: float = 1.29
