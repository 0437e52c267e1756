"""Training the painter: flow matching and Diffusion-NFT."""
