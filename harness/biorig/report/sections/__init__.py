"""What each part of the report says, as blocks made from its model."""
