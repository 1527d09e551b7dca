"""Every operation, by name, in the order of the palette."""

from netmc_studio.operations import general, hybrid, momentum, sigmas

_FAMILIES = (
    sigmas,
    momentum,
    hybrid,
    general,
)

CATALOGUE = {operation.name: operation for family in _FAMILIES for operation in family.OPERATIONS}
