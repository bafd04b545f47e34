"""The one write path: guards, the gate and approvals."""
