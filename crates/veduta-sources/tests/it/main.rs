mod changes;
mod guard;
mod readers;
