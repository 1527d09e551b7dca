"""A model: a network with its priors, and a likelihood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from netmc_studio.errors import InputError
from netmc_studio.model.likelihood import Likelihood, parse_likelihood
from netmc_studio.model.network import Network
from netmc_studio.model.network_spec import parse_network

if TYPE_CHECKING:
    from netmc_studio.data import Data
    from netmc_studio.model.netlab_prior import MLPPrior


@dataclass(frozen=True, repr=False)
class Model:
    network: Network
    likelihood: Likelihood

    def __post_init__(self) -> None:
        outputs = self.network.sizes[-1]
        if self.likelihood.kind == "class" and outputs < 2:
            raise InputError(
                "The 'class' likelihood needs an output for each class, but the network has one. "
                "For two classes and one output, use 'binary'."
            )
        if self.likelihood.kind == "survival" and outputs != 1:
            raise InputError(f"A survival model has one output, but the network has {outputs}.")

    @classmethod
    def parse(cls, network: str, likelihood: str) -> "Model":
        """The model that two specs describe: `Model.parse("1 1 / io=1 bo=1", "real 0.5:2")`."""
        return cls(parse_network(network), parse_likelihood(likelihood))

    @classmethod
    def suggest(
        cls, data: "Data", hidden: Sequence[int] | None = None, likelihood: str | None = None
    ) -> "Model":
        """A model whose priors suit standardised data."""
        from netmc_studio.model.suggest import suggest

        return suggest(data, hidden, likelihood)

    @classmethod
    def from_mlpprior(
        cls, prior: "MLPPrior", outfunc: str = "linear", beta: float | None = None
    ) -> "Model":
        """Netlab's network. `beta` is the noise precision of "linear" outputs, by default 1."""
        from netmc_studio.model.netlab_prior import model_from

        return model_from(prior, outfunc, beta)

    @property
    def network_spec(self) -> str:
        return str(self.network)

    @property
    def likelihood_spec(self) -> str:
        return str(self.likelihood)

    def __repr__(self) -> str:
        return f"Model.parse({self.network_spec!r}, {self.likelihood_spec!r})"

    def check_fits(self, data: "Data") -> None:
        """Raise an InputError unless the inputs and outputs are as many as the data needs."""
        inputs, outputs = ends_for(data, self.likelihood)
        sizes = self.network.sizes
        if sizes[0] != inputs:
            time = ", counting time" * self.likelihood.time_inputs
            raise InputError(
                f"The network's number of inputs is {sizes[0]}, but the data has {inputs}{time}."
            )
        if sizes[-1] != outputs:
            raise InputError(
                f"The network's number of outputs is {sizes[-1]}, but the data needs {outputs} "
                f"under the '{self.likelihood.kind}' likelihood."
            )

    def fitted_to(self, data: "Data") -> "Model":
        """The same design with the data's inputs and outputs, and a likelihood that suits it."""
        from netmc_studio.model.edits import fit_to_data

        return fit_to_data(self, data)

    def evaluate(
        self, data: "Data", weights: Mapping[str, Any], sigmas: Mapping[str, Any] | None = None
    ) -> Any:
        """Outputs, log likelihood, log prior, gradient and stepsizes at one state."""
        from netmc_studio.sampling.evaluate import evaluate

        return evaluate(self, data, weights, sigmas)

    def plot_prior(self, data: "Data | None" = None) -> Any:
        """Functions drawn from the prior, as a HoloViews object."""
        from netmc_studio.gui.figures import plot_prior

        return plot_prior(self, data)


def ends_for(data: "Data", likelihood: Likelihood) -> tuple[int, int]:
    """The numbers of inputs and outputs that a network needs for this data."""
    return data.n_inputs + likelihood.time_inputs, data.targets_for(likelihood.kind).n_outputs
