from tests.agent.fixtures import no_real_provider, scripted, serve  # noqa: F401
