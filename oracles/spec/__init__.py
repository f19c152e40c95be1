"""The TOSA specification as code: rules, result shapes and an interpreter."""
