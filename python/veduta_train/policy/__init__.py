"""Training the policy: SFT, GRPO and GSPO."""
