"""The step loop and the types that faculties and front ends share."""
