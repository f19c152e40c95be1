"""The program model, with its printer, its parser and the spelling of each release."""
