"""Training recipes for Veduta. The harness and the rewards stay in the `veduta` binary."""
