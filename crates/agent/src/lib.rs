//! The chat loop and the formats of model providers.
