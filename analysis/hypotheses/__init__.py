"""From a change of receptors to a symptom."""
