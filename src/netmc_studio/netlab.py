"""Netlab's prior for a two-layer network, and its packing of weights."""

from netmc_studio.model.netlab_prior import MLPPrior, mlpprior, pack, unpack

__all__ = ["MLPPrior", "mlpprior", "pack", "unpack"]
