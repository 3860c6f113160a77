"""The jobs: ops that stage what comes from outside, and selections of assets."""
