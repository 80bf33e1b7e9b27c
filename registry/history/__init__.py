"""What is known of a case across releases."""

from repro.registry.history.history import Histories, History, histories_of, history_of
from repro.registry.history.profile import Profile, profile_of
from repro.registry.history.readings import Readings, Series
from repro.registry.history.remedies import CaseAdvice, Remedy
from repro.registry.history.summary import Summary, summarise, symptom_stretches, verdict_sentence
from repro.registry.history.symptom_words import symptom_in_words
from repro.registry.history.workarounds import Workaround

__all__ = ["History", "history_of"]
