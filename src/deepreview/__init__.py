"""An independent review of a code change. The public Python API is `deepreview.api`."""

__version__ = "0.1.0"
