"""An evaluation on Dask distributed."""
