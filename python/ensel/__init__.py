"""Fast, exact ensemble selection and calibration from held-out predictions."""
