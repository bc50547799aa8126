"""What every verb is given: its Call, streams and option parsing."""
