"""Both studies, through the public interface."""
