"""What every command measures with: the prober, the sampler, and the axes that it samples."""
