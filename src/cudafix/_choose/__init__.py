"""Pure decisions: Facts in, a Plan out."""
