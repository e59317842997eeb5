"""The async orchestrator: it takes an evaluation step by step over a bench."""
