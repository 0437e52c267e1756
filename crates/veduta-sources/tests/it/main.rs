mod guard;
mod readers;
