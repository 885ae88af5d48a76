"""Reproductions of papers. Each is the module of its name, with a function `reproduce(output, scheme, seed)`."""

REPRODUCTIONS = {
    "force-matching": "Sensory attenuation, catatonia and somatic delusion (Adams, Brown & Friston 2014)",
    "receptors": "From NMDA, GABA and dopamine to those symptoms, through gain measured in spiking circuits",
}
