"""Who may do what: tokens, roles and console sessions."""
