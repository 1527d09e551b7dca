"""SPRANNLIB's maximum-likelihood network: Gaussian kernels for each class."""

from netmc_studio.mlnet.net import DivergenceWarning, MLNet
from netmc_studio.mlnet.rates import Rates
from netmc_studio.mlnet.runs import KernelRun, KernelSetup

__all__ = ["DivergenceWarning", "KernelRun", "KernelSetup", "MLNet", "Rates"]
