"""The one trainer. It knows no task and no architecture."""
