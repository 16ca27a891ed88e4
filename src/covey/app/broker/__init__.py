"""What the broker does: take reports, watch panes and deliver mail. It decides no stage."""
