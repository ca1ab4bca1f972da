provider "share" {
  journal_topic = "terraform-share-journal"
}
